import markdownIt, { type Token } from 'markdown-it';
import { type ComponentChild, h } from 'preact';
import { marked } from '../search/marked.js';

const WEB_ADDRESS = /^(?:https?:\/\/|mailto:)/i;

// Models indent and underline text without meaning code or a heading. They write backslashes, `&amp;` and
// sources such as `[1]: https://…` to be read, and these rules would change or drop them.
const parser = markdownIt({ html: false, breaks: true }).disable([
  'code',
  'lheading',
  'escape',
  'entity',
  'reference',
]);
// `handlers[0](event)` is no link.
parser.validateLink = (to) => WEB_ADDRESS.test(to) || to.startsWith('data:image/');

/** A link that says where it leads, and asks for nothing until it is followed. Any other address stays text. */
export function OutsideLink({ to, children }: { to: string; children: ComponentChild }) {
  if (!WEB_ADDRESS.test(to)) return <span title={to}>{children}</span>;
  return (
    <a href={to} title={to} target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  );
}

function leaf(token: Token): ComponentChild {
  switch (token.type) {
    case 'inline':
      return elements(token.children ?? []);
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    case 'hr':
      return <hr />;
    case 'code_inline':
      return <code>{marked(token.content)}</code>;
    case 'fence':
      return <pre>{marked(token.content)}</pre>;
    case 'image':
      return (
        <OutsideLink to={String(token.attrGet('src'))}>
          [Image{token.content && `: ${token.content}`}]
        </OutsideLink>
      );
    default:
      return marked(token.content);
  }
}

function branch(token: Token, children: ComponentChild[]): ComponentChild {
  if (token.hidden) return children;
  if (token.tag === 'a') return <OutsideLink to={String(token.attrGet('href'))}>{children}</OutsideLink>;
  if (token.tag === 'li' && token.info) return <li value={Number(token.info)}>{children}</li>;
  // A heading in a message is no heading of the page.
  if (/^h\d$/.test(token.tag)) return <p class={`title ${token.tag}`}>{children}</p>;
  return h(token.tag, null, children);
}

const textIn = (token: Token | undefined) => (token?.type === 'text' ? token.content : '');

/**
 * Whether what Markdown takes for emphasis is more likely code or arithmetic: it has underscores, as `__init__.py` does,
 * or its stars do not stand apart from what is around them, as in `2*3*4` and `count(*), sum(*)`.
 */
function isFalseEmphasis(tokens: readonly Token[], open: number, close: number): boolean {
  const { tag, markup } = tokens[open] as Token;
  if (tag !== 'em' && tag !== 'strong') return false;
  const [before, inside, after] = [
    textIn(tokens[open - 1]),
    textIn(tokens[open + 1]),
    textIn(tokens[close + 1]),
  ];
  const touchesWord = /[\w)\]\\]$/.test(before) || /^\w/.test(after);
  const isAmidSigns = /[!-~]$/.test(before) && /^\p{P}/u.test(inside);
  return markup.startsWith('_') || touchesWord || isAmidSigns;
}

/** The parser only tells the structure. Its tags are its own, and all that an event wrote becomes text nodes. */
function elements(tokens: readonly Token[]): ComponentChild[] {
  const open: { index: number; siblings: ComponentChild[] }[] = [];
  let children: ComponentChild[] = [];
  for (const [index, token] of tokens.entries()) {
    const outer = token.nesting < 0 && open.pop();
    if (outer) {
      if (isFalseEmphasis(tokens, outer.index, index))
        outer.siblings.push(token.markup, children, token.markup);
      else outer.siblings.push(branch(tokens[outer.index] as Token, children));
      children = outer.siblings;
    } else if (token.nesting > 0) {
      open.push({ index, siblings: children });
      children = [];
    } else children.push(leaf(token));
  }
  return children;
}

export const markdown = (text: string) => elements(parser.parse(text, {}));
