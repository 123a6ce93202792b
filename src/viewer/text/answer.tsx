import { useMemo } from 'preact/hooks';
import { prefer, preference } from '../data/preferences.js';
import { beginsAsJson, structureOf } from './json.js';
import { JsonTree } from './json-tree.js';
import { LongText } from './long-text.js';

/** What a model said: as Markdown or as a tree of JSON, unless the user prefers it exact. Show a `MarkdownSwitch` near it. */
export function Answer(props: { text: string; first?: number; streaming?: boolean | undefined }) {
  const { text, streaming } = props;
  const isJson = useMemo(() => !streaming && structureOf(text) !== null, [text, streaming]);
  if (preference('plainText')) return <LongText {...props} />;
  if (isJson) return <JsonTree value={text} />;
  return <LongText {...props} as={beginsAsJson(text) ? 'code' : 'markdown'} />;
}

export function MarkdownSwitch() {
  const plain = Boolean(preference('plainText'));
  return (
    <label class="switch" title="Untick to see answers exactly as they were written, JSON too">
      <input type="checkbox" checked={!plain} onChange={() => prefer('plainText', plain ? '' : 'yes')} />
      Markdown
    </label>
  );
}
