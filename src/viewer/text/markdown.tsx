import markdownIt, { type Token } from 'markdown-it';
import { type ComponentChild, h } from 'preact';

// Prompts are indented, and underlined with dashes, without meaning code or a heading.
const parser = markdownIt({ html: false, breaks: true }).disable(['code', 'lheading']);

/** A link that says where it leads, and asks for nothing until it is followed. Any other address stays text. */
export function OutsideLink({ to, children }: { to: string; children: ComponentChild }) {
  if (!/^(?:https?:\/\/|mailto:)/i.test(to)) return <span title={to}>{children}</span>;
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
      return <code>{token.content}</code>;
    case 'fence':
      return <pre>{token.content}</pre>;
    case 'image':
      return (
        <OutsideLink to={String(token.attrGet('src'))}>
          [Image{token.content && `: ${token.content}`}]
        </OutsideLink>
      );
    default:
      return token.content;
  }
}

function branch(token: Token, children: ComponentChild[]): ComponentChild {
  if (token.hidden) return children;
  if (token.tag === 'a') return <OutsideLink to={String(token.attrGet('href'))}>{children}</OutsideLink>;
  if (token.tag === 'ol') return <ol start={Number(token.attrGet('start') ?? 1)}>{children}</ol>;
  // A heading in a message is no heading of the page.
  if (/^h\d$/.test(token.tag)) return <p class={`title ${token.tag}`}>{children}</p>;
  return h(token.tag, null, children);
}

/** The parser only tells the structure. Its tags are its own, and all that an event wrote becomes text nodes. */
function elements(tokens: readonly Token[]): ComponentChild[] {
  const open: { token: Token; siblings: ComponentChild[] }[] = [];
  let children: ComponentChild[] = [];
  for (const token of tokens) {
    const outer = token.nesting < 0 && open.pop();
    if (outer) {
      outer.siblings.push(branch(outer.token, children));
      children = outer.siblings;
    } else if (token.nesting > 0) {
      open.push({ token, siblings: children });
      children = [];
    } else children.push(leaf(token));
  }
  return children;
}

export const markdown = (text: string) => elements(parser.parse(text, {}));
