import { useState } from 'preact/hooks';
import { route, setParams } from '../data/route.js';
import { useQuery } from '../data/use-answer.js';
import { LabelValuesDocument } from '../generated/graphql.js';
import { capitalized } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { asOptions, type Options, ParamInput, ParamSelect, Select } from '../ui/inputs.js';
import { useChoices } from './choices.js';
import { conditionsOf, LABEL, PERIODS, STATUSES } from './criteria.js';

const SPAN_STATUSES: Options = [
  ['', 'Any status'],
  ...STATUSES.map((each) => [each, capitalized(each)] as const),
  ['ENDED', 'Ended'],
  ['NOT_RUNNING', 'Not running'],
];
const RUN_STATUSES: Options = [...SPAN_STATUSES, ['ERRORS', 'With errors'], ['LOOPS', 'Repeating a call']];
const ORDERS: Options = [
  ['', 'Newest'],
  ['slowest', 'Slowest'],
  ['costliest', 'Costliest'],
];

/** `usual` is the key that it offers first, if there is such a label. */
export function LabelFilter({ keys, usual }: { keys: string[]; usual: string }) {
  const [chosen, setKey] = useState<string>();
  const key = chosen ?? (keys.includes(usual) ? usual : (keys[0] as string));
  const prefix = route.params[LABEL + key] ?? '';
  const values = useQuery(LabelValuesDocument, { key, prefix }).data?.labelValues ?? [];
  return (
    <>
      <Select label="Label" value={key} options={asOptions(keys)} onChange={setKey} />
      <ParamInput
        key={key}
        param={LABEL + key}
        label="Label's value"
        placeholder="Any value"
        list="label-values"
      />
      <datalist id="label-values">
        {values.map(({ value }) => (
          <option key={value} value={value} />
        ))}
      </datalist>
    </>
  );
}

/** Its choices take a scan of the store, so they are asked for only when it is opened. */
function MoreFilters() {
  const { agents, labelKeys, scores } = useChoices();
  return (
    <div class="more-filters">
      <ParamSelect param="hours" label="Period" options={PERIODS} />
      <ParamSelect param="agent" label="Agent" options={[['', 'Any agent'], ...asOptions(agents)]} />
      {labelKeys.length > 0 && <LabelFilter keys={labelKeys} usual="user" />}
      <ParamInput param="cost" type="number" label="Least cost" placeholder="Cost ≥" />
      <ParamInput param="seconds" type="number" label="Least duration" placeholder="Seconds ≥" />
      <Select
        label="Score"
        value={route.params.score ?? ''}
        options={[['', 'Any score'], ...asOptions(scores)]}
        onChange={(score) => setParams({ score, min: null, max: null })}
      />
      {route.params.score && (
        <div key={route.params.score} class="range">
          <ParamInput param="min" type="number" label="Lowest score" placeholder="From" />
          <ParamInput param="max" type="number" label="Highest score" placeholder="To" />
        </div>
      )}
    </div>
  );
}

/** A chip for each condition, which removes it. */
export function Conditions({ of: conditions }: { of: ReturnType<typeof conditionsOf> }) {
  if (conditions.length === 0) return null;
  return (
    <div class="chips">
      {conditions.map(({ text, removal }) => (
        <button key={text} type="button" class="chip active" title={text} onClick={() => setParams(removal)}>
          <span class="clip">{text}</span>
          <Icon name="close" label="Remove" />
        </button>
      ))}
    </div>
  );
}

/** The controls above a list. `of` says what it lists, and so which apply. */
export function Filters({ of }: { of: 'runs' | 'threads' | 'calls' | 'failures' }) {
  const [open, setOpen] = useState(false);
  const byRuns = of === 'runs' || of === 'threads';
  return (
    <search class="filters">
      {byRuns && (
        <div class="line">
          <ParamInput param="q" label="Search" placeholder="Search text, agents, ids" shortcut="/" />
          <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
            <Icon name="filter" />
            Filters
          </button>
        </div>
      )}
      {of !== 'failures' && (
        <div class="line">
          <ParamSelect param="status" label="Status" options={byRuns ? RUN_STATUSES : SPAN_STATUSES} />
          {of !== 'threads' && <ParamSelect param="sort" label="Order" options={ORDERS} />}
        </div>
      )}
      {byRuns && open && <MoreFilters />}
      <Conditions of={conditionsOf(route.params)} />
    </search>
  );
}
