import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';
import { prefer, preference } from '../data/preferences.js';
import { setParams } from '../data/route.js';
import { Icon } from '../ui/icon.js';

/** Widths are in hundredths of the window's. */
const WIDTH = { least: 20, usual: 42, wide: 68, most: 75 };

function setWidth(width: number): void {
  prefer('panelWidth', String(Math.min(Math.max(width, WIDTH.least), WIDTH.most)));
}

/** The panel's edge, which is dragged or moved with the arrow keys. */
function Edge({ width }: { width: number }) {
  const dragging = useRef(false);
  return (
    <hr
      class="edge"
      tabIndex={0}
      aria-label="Width of the details"
      aria-orientation="vertical"
      aria-valuenow={Math.round(width)}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
        dragging.current = true;
      }}
      onLostPointerCapture={() => {
        dragging.current = false;
      }}
      onPointerMove={({ clientX }) => dragging.current && setWidth(100 - (100 * clientX) / innerWidth)}
      onKeyDown={({ key }) => setWidth(width + (key === 'ArrowLeft' ? 4 : key === 'ArrowRight' ? -4 : 0))}
    />
  );
}

/** The pane that shows one span or event. `param` is the parameter of the route that opened it. */
export function Panel(props: { param: string; title: ComponentChildren; children: ComponentChildren }) {
  const width = Number(preference('panelWidth')) || WIDTH.usual;
  const isWide = width > (WIDTH.usual + WIDTH.wide) / 2;
  const resize = isWide ? 'Narrow' : 'Widen';
  return (
    <aside
      class={`inspector ${isWide ? 'wide' : ''}`}
      aria-label="Details"
      style={{ '--width': `${width}vw` }}
    >
      <Edge width={width} />
      <header>
        <h2>{props.title}</h2>
        <button
          type="button"
          class="link widen"
          title={`${resize} (x)`}
          aria-keyshortcuts="x"
          onClick={() => setWidth(isWide ? WIDTH.usual : WIDTH.wide)}
        >
          <Icon name="widen" label={resize} />
        </button>
        <button
          type="button"
          class="link"
          title="Close (Esc)"
          aria-keyshortcuts="Escape"
          onClick={() => setParams({ [props.param]: null })}
        >
          <Icon name="close" label="Close" />
        </button>
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard once it has the focus */}
      <div class="content scrolls" tabIndex={0}>
        {props.children}
      </div>
    </aside>
  );
}
