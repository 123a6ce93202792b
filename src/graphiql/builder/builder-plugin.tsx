import { type GraphiQLPlugin, pick, useGraphiQL } from '@graphiql/react';
import { QUERY_BUILDER_PLUGIN } from 'graphiql';
import { type SyntheticEvent, useEffect, useRef } from 'react';
import { keepComments } from './keep-comments.js';

/**
 * GraphiQL's builder replaces an editor's text with one that it has printed, which drops the comments and the undo
 * history. It has no option for that, so while it handles an event, the editors' `setValue` keeps both.
 */
function Builder() {
  const { queryEditor, variableEditor } = useGraphiQL(pick('queryEditor', 'variableEditor'));
  const latest = useRef<Event>(undefined);

  useEffect(() => {
    const restores = [queryEditor, variableEditor].map((editor) => {
      if (!editor) return undefined;
      const { setValue } = editor;
      editor.setValue = (text) => {
        const model = editor.getModel();
        const isFromBuilder = (latest.current?.eventPhase ?? Event.NONE) !== Event.NONE;
        if (!model || !isFromBuilder) return setValue.call(editor, text);
        editor.pushUndoStop();
        editor.executeEdits('builder', [
          { range: model.getFullModelRange(), text: keepComments(model.getValue(), text) },
        ]);
        editor.pushUndoStop();
      };
      return () => Object.assign(editor, { setValue });
    });
    return () => {
      for (const restore of restores) restore?.();
    };
  }, [queryEditor, variableEditor]);

  const note = ({ nativeEvent }: SyntheticEvent) => {
    latest.current = nativeEvent;
  };
  return (
    <div
      className="builder"
      onClickCapture={note}
      onChangeCapture={note}
      onKeyDownCapture={note}
      onBlurCapture={note}
      onPointerUpCapture={note}
      onSubmitCapture={note}
    >
      <QUERY_BUILDER_PLUGIN.content />
    </div>
  );
}

export const BUILDER_PLUGIN: GraphiQLPlugin = { ...QUERY_BUILDER_PLUGIN, content: Builder };
