import UPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';

const HEIGHT = 170;

export interface PlotOptions {
  /** Stacked bars, or lines. */
  shape: 'bars' | 'lines';
  /** The elements whose text colour each series takes. A canvas cannot read the page's variables. */
  swatches: Element[];
  bucketSeconds: number;
  wholeNumbers: boolean;
  format(value: number): string;
  onPoint(index: number | null): void;
  onPick(index: number): void;
}

const DAY = '{D} {MMM}';
/** For ticks at least so many seconds apart: their format, and what the first of a day adds. */
const TIME_LABELS = [
  [86_400 * 365, '{YYYY}', null, null, null, null, null, null, 1],
  [86_400 * 28, '{MMM}', '\n{YYYY}', null, null, null, null, null, 1],
  [86_400, DAY, '\n{YYYY}', null, null, null, null, null, 1],
  [60, '{HH}:{mm}', `\n${DAY}`, null, `\n${DAY}`, null, null, null, 1],
  [0, '{HH}:{mm}:{ss}', `\n${DAY}`, null, `\n${DAY}`, null, null, null, 1],
];

/** Each bar is drawn from zero to its top, so the highest goes first. */
export function plotData(
  starts: number[],
  series: (number | null)[][],
  options: Pick<PlotOptions, 'shape' | 'bucketSeconds'>,
) {
  const middles = starts.map((start) => start + options.bucketSeconds / 2);
  if (options.shape === 'lines') return [middles, ...series] as UPlot.AlignedData;
  const tops = series.map((values, count) =>
    values.map((value, index) =>
      value ? series.slice(0, count + 1).reduce((sum, below) => sum + (below[index] ?? 0), 0) : null,
    ),
  );
  return [middles, ...tops.reverse()] as UPlot.AlignedData;
}

export function createPlot(box: HTMLElement, options: PlotOptions): UPlot {
  const { shape, swatches, bucketSeconds, format } = options;
  const colourOf = (element: Element) => () => getComputedStyle(element).color;
  const grid = { stroke: () => getComputedStyle(box).borderColor, width: 1 };
  const axis = {
    stroke: colourOf(box),
    font: `11px ${getComputedStyle(box).fontFamily}`,
    ticks: { show: false },
  };
  const bars = UPlot.paths.bars?.({ size: [0.78, 36], radius: 0 }) as UPlot.Series.PathBuilder;
  const series = swatches
    .map(colourOf)
    .map(
      (colour): UPlot.Series =>
        shape === 'bars'
          ? { fill: colour, width: 0, paths: bars, points: { show: false } }
          : { stroke: colour, width: 1.5, points: { show: true, size: 4, fill: colour } },
    );
  const plot = new UPlot(
    {
      width: box.clientWidth,
      height: HEIGHT,
      padding: [10, 14, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
      scales: {
        x: {
          range: ({ data: [times] }) => [
            (times[0] ?? 0) - bucketSeconds / 2,
            (times[times.length - 1] ?? 0) + bucketSeconds / 2,
          ],
        },
        y: { range: (_, __, max) => [0, (max || 1) * 1.08] },
      },
      axes: [
        {
          ...axis,
          size: 38,
          space: 64,
          grid: { show: false },
          values: TIME_LABELS as UPlot.Axis.TimeValuesConfig,
        },
        {
          ...axis,
          size: 54,
          space: 34,
          grid,
          values: (_, ticks) =>
            ticks.map((tick) => (options.wholeNumbers && tick % 1 ? null : tick && format(tick))),
        },
      ],
      series: [{}, ...(shape === 'bars' ? series.reverse() : series)],
      hooks: { setCursor: [({ cursor }) => options.onPoint(cursor.idx ?? null)] },
    },
    undefined,
    box,
  );
  plot.over.addEventListener('click', ({ offsetX }) => options.onPick(plot.posToIdx(offsetX)));
  const resizes = new ResizeObserver(() => plot.setSize({ width: box.clientWidth, height: HEIGHT }));
  const [scheme, repaint] = [matchMedia('(prefers-color-scheme: dark)'), () => plot.redraw()];
  resizes.observe(box);
  scheme.addEventListener('change', repaint);
  plot.hooks.destroy = [() => resizes.disconnect(), () => scheme.removeEventListener('change', repaint)];
  return plot;
}
