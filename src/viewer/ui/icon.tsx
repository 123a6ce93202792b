const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5';

const PATHS = {
  RUNNING: 'M8 1.75A6.25 6.25 0 1 0 14.25 8',
  SUCCEEDED: `${RING}M5.4 8.2l1.8 1.8 3.4-3.8`,
  FAILED: `${RING}M5.9 5.9l4.2 4.2m0-4.2-4.2 4.2`,
  CANCELLED: `${RING}M3.7 12.3l8.6-8.6`,
  PAUSED: `${RING}M6.5 5.5v5m3-5v5`,
  ABANDONED: `${RING}M5.5 8h5`,
  out: 'M6 4.5h5.5V10m0-5.5-7 7',
  close: 'M4 4l8 8m0-8-8 8',
  back: 'M10 3.5 5.5 8l4.5 4.5',
  fold: 'M4.5 6.5 8 10l3.5-3.5',
  delegate: 'M3.5 3v4.5a2 2 0 0 0 2 2H13m-3-3 3 3-3 3',
  copy: 'M5.75 5.75h7.5v7.5h-7.5zM10.25 3.5v-.75h-7.5v7.5h.75',
  check: 'M3.5 8.5l3 3 6-7',
  filter: 'M2.5 4h11M4.5 8h7m-5 4h3',
  warning: 'M8 2.25 14.25 13.25H1.75zM8 6.75v2.5m0 2v.01',
  widen: 'M5 5 2 8l3 3m6-6 3 3-3 3M2.5 8h11',
  pause: 'M5.5 3.5v9m5-9v9',
  play: 'M5 3.25v9.5L12.5 8z',
};

export function Icon({ name, label }: { name: keyof typeof PATHS; label?: string }) {
  return (
    <svg class={`icon ${name}`} viewBox="0 0 16 16" role="img" aria-label={label} aria-hidden={!label}>
      <path d={PATHS[name]} />
    </svg>
  );
}
