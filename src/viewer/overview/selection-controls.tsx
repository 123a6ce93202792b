import { timeDay } from 'd3-time';
import { route, setParams } from '../data/route.js';
import { conditionsOf, LABEL, PERIODS, sinceOf } from '../lists/criteria.js';
import { Conditions, LabelFilter } from '../lists/filters.js';
import { Select } from '../ui/inputs.js';

const CUSTOM = 'custom';

/** A time as a `datetime-local` input takes it: the reader's wall clock, to the minute. */
function wallClock(time: string | undefined): string {
  const date = new Date(time ?? Number.NaN);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16) ?? '';
}

function TimeInput({ param, label }: { param: string; label: string }) {
  return (
    <label>
      {label}{' '}
      <input
        type="datetime-local"
        defaultValue={wallClock(route.params[param])}
        // Half of a date reads as none, and the year 2 on the way to 2026 is out of range.
        min="1970-01-01T00:00"
        max="2199-12-31T23:59"
        onChange={({ currentTarget: input }) => {
          if (input.validity.valid) setParams({ [param]: new Date(input.value).toJSON() });
        }}
      />
    </label>
  );
}

function choosePeriod(hours: string): void {
  const midnight = timeDay.floor(new Date(sinceOf(route.params) ?? Date.now() - 7 * 86_400_000));
  setParams({ hours, since: hours === CUSTOM ? midnight.toJSON() : null, until: null });
}

/** Chooses the overview's period and labels. */
export function SelectionControls({ keys }: { keys: string[] }) {
  const { hours = '', since, until } = route.params;
  const period = since || until ? CUSTOM : hours;
  const labels = Object.entries(route.params).filter(([param]) => param.startsWith(LABEL));
  return (
    <search class="selection">
      <Select
        label="Period"
        value={period}
        options={[...PERIODS, [CUSTOM, 'Custom range']]}
        onChange={choosePeriod}
      />
      {period === CUSTOM && [
        <TimeInput key="since" param="since" label="From" />,
        <TimeInput key="until" param="until" label="Before" />,
      ]}
      {keys.length > 0 && <LabelFilter keys={keys} usual="environment" />}
      <Conditions of={conditionsOf(Object.fromEntries(labels))} />
    </search>
  );
}
