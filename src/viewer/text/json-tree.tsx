import { useMemo, useState } from 'preact/hooks';
import { marked } from '../search/marked.js';
import { contains, currentNeedle } from '../search/needle.js';
import { cut, plural, whole } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { CopyButton } from './copy-button.js';
import { structureOf } from './json.js';
import { LongText } from './long-text.js';

const FIRST_ENTRIES = 50;
/** About how many rows a tree shows before the user unfolds any. Each branch gets an equal share. */
const OPEN_ROWS = 60;

function Leaf({ value }: { value: unknown }) {
  if (typeof value === 'string' && value !== '') return <LongText text={value} as="code" first={600} />;
  return <span class="literal">{marked(JSON.stringify(value))}</span>;
}

function Entry(props: { name: string; value: unknown; rows: number; hasMatch: boolean }) {
  const { name, value, rows, hasMatch } = props;
  const structure = useMemo(() => structureOf(value), [value]);
  const size = useMemo(() => Object.keys(structure ?? {}).length, [structure]);
  const [chosen, setOpen] = useState<boolean>();
  const open = size > 0 && (chosen ?? (hasMatch || size <= rows));
  const key = <span class="key">{marked(cut(name, 200))}</span>;
  return (
    <li>
      <div class="entry">
        {size > 0 ? (
          <button type="button" class="link" aria-expanded={open} onClick={() => setOpen(!open)}>
            <Icon name="fold" />
            {key}
            <small>
              {!open && (Array.isArray(structure) ? `[${plural(size, 'item')}]` : `{${plural(size, 'key')}}`)}
              {typeof value === 'string' && ' JSON text'}
            </small>
          </button>
        ) : (
          <>
            {key}
            <div class="value">
              <Leaf value={value} />
            </div>
          </>
        )}
        <CopyButton value={value} label={cut(name, 40)} />
      </div>
      {open && structure && <Entries of={structure} rows={rows} />}
    </li>
  );
}

function Entries({ of, rows }: { of: object; rows: number }) {
  const entries = useMemo(() => Object.entries(of), [of]);
  const [count, setCount] = useState(FIRST_ENTRIES);
  const needle = currentNeedle();
  // The first entry with a match of the search is unfolded, and shown wherever it lies.
  const match = useMemo(
    () => entries.findIndex((entry) => entry.some((each) => contains(each, needle))),
    [entries, needle],
  );
  const shown = entries.filter((_, index) => index < count || index === match);
  const branches = useMemo(
    () => entries.slice(0, FIRST_ENTRIES).filter(([, value]) => structureOf(value)).length,
    [entries],
  );
  const share = Math.max(rows - entries.length, 0) / Math.max(branches, 1);
  return (
    <ul>
      {shown.map(([name, value]) => (
        <Entry key={name} name={name} value={value} rows={share} hasMatch={name === entries[match]?.[0]} />
      ))}
      {entries.length > shown.length && (
        <li>
          <button type="button" class="link more" onClick={() => setCount(count * 5)}>
            Show more ({whole(entries.length - shown.length)} left)
          </button>
        </li>
      )}
    </ul>
  );
}

/** Any JSON value: a tree if it has a structure, also inside a string, and else its text. */
export function JsonTree({ value }: { value: unknown }) {
  const structure = useMemo(() => structureOf(value), [value]);
  if (typeof value === 'string' && value !== '' && !structure) return <LongText text={value} first={2000} />;
  return (
    <div class="json">
      {structure && Object.keys(structure).length > 0 ? (
        <Entries of={structure} rows={OPEN_ROWS} />
      ) : (
        <Leaf value={value} />
      )}
    </div>
  );
}

/** A value in a box, under its name. */
export function JsonCard({ title, value }: { title: string; value: unknown }) {
  return (
    <section class="box" aria-label={title}>
      <header>
        <h4>{title}</h4>
        <CopyButton value={value} label={title.toLowerCase()} />
      </header>
      <JsonTree value={value} />
    </section>
  );
}
