import { type GraphiQLPlugin, pick, useGraphiQL, useGraphiQLActions } from '@graphiql/react';
import { QUERY_BUILDER_PLUGIN } from 'graphiql';
import { type SyntheticEvent, useEffect, useRef } from 'react';
import { keepComments } from './keep-comments.js';

/**
 * The builder reads an editor's text from its tab, which GraphiQL updates only once the edits pause. It would miss a
 * quick undo, and write over what was just typed. So this gives each edit to the tab at once.
 */
function usePromptTab(): void {
  const { queryEditor, variableEditor } = useGraphiQL(pick('queryEditor', 'variableEditor'));
  const { updateActiveTabValues } = useGraphiQLActions();
  useEffect(() => {
    const listeners = Object.entries({ query: queryEditor, variables: variableEditor }).map(([key, editor]) =>
      editor?.onDidChangeModelContent(({ isFlush }) => {
        // A flush is GraphiQL's own change, as when another tab is about to become the active one.
        if (!isFlush) updateActiveTabValues({ [key]: editor.getValue() });
      }),
    );
    return () => {
      for (const listener of listeners) listener?.dispose();
    };
  }, [queryEditor, variableEditor, updateActiveTabValues]);
}

/**
 * GraphiQL's builder replaces an editor's text with one that it has printed, which drops the comments and the undo
 * history. It has no option for that, so while it handles an event, the editors' `setValue` keeps both.
 */
function Builder() {
  const { queryEditor, variableEditor } = useGraphiQL(pick('queryEditor', 'variableEditor'));
  const latest = useRef<Event>(undefined);
  usePromptTab();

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
