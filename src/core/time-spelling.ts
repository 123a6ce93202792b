const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
);

const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i;
const DATES = [
  /^(?<day>\d\d?)[ -](?<month>[a-z]{3,9})\.?[ -](?<year>\d{4})/i,
  /^(?<month>[a-z]{3,9})\.? (?<day>\d\d?),? (?<year>\d{4})/i,
  /^(?<day>\d\d?)\.(?<month>\d\d?)\.(?<year>\d{4})/,
  /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)/,
  /^(?<first>\d\d?)[-/](?<second>\d\d?)[-/](?<year>\d{4})/,
];
const TWELVE_HOUR = /^ (0?[1-9]|1[0-2])(:[\d:.]+)\s?([ap])m/i;

function monthNumber(month: string): number {
  return Number(month) || MONTHS.findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
}

/** Whether text begins with a date such as 03/04/2026, which is in March for some people and April for others. */
export function isAmbiguousDate(text: string): boolean {
  const { first = 0, second = 0 } = DATES.at(-1)?.exec(text.trim())?.groups ?? {};
  return +first !== +second && +first <= 12 && +second <= 12;
}

/** Rewrites other spellings that can mean only one time as ISO 8601. Anything else stays as it is. */
export function respellTime(given: string): string {
  const text = given.replace(WEEKDAY, '');
  const match = DATES.map((pattern) => pattern.exec(text)).find(Boolean);
  if (!match?.groups || isAmbiguousDate(text)) return given;
  const { first = 0, second = 0, year } = match.groups;
  const { day = Math.max(+first, +second), month = String(Math.min(+first, +second)) } = match.groups;
  const time = text
    .slice(match[0].length)
    .replace(/^,/, '')
    .replace(TWELVE_HOUR, (_, hour, rest, half) => ` ${(hour % 12) + (/p/i.test(half) ? 12 : 0)}${rest}`)
    // JavaScript, Go and Java follow the offset with the zone's name.
    .replace(/(?:GMT|UTC)?([+-]\d\d:?\d\d)(?: \([^()]*\)| [A-Z]{3,5}|\[[\w/+-]+\])?$/, '$1');
  const pad = (part: string | number) => String(part).padStart(2, '0');
  return `${year}-${pad(monthNumber(month))}-${pad(day)}${time}`;
}
