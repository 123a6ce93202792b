import { useEffect, useRef, useState } from 'preact/hooks';
import { OutsideLink } from '../text/markdown.js';
import { cut, whole } from '../ui/format.js';

async function decode(uri: string): Promise<ImageBitmap> {
  const bytes = Uint8Array.from(atob(uri.slice(uri.indexOf(',') + 1)), (byte) => byte.charCodeAt(0));
  return createImageBitmap(new Blob([bytes]));
}

/** Draws an image that the event itself holds. A canvas needs no address, so the page's policy can forbid them all. */
function Picture({ uri, label }: { uri: string; label: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [broken, setBroken] = useState(false);
  useEffect(() => {
    const draw = (image: ImageBitmap) => {
      Object.assign(canvas.current ?? {}, { width: image.width, height: image.height });
      canvas.current?.getContext('bitmaprenderer')?.transferFromImageBitmap(image);
    };
    decode(uri).then(draw, () => setBroken(true));
  }, [uri]);
  if (broken) return <p class="media">{label}, which this browser cannot draw</p>;
  return <canvas ref={canvas} class="picture" role="img" aria-label={label} />;
}

export function Media({ mediaType, uri }: { mediaType: string | null; uri: string | null }) {
  const label = mediaType ?? 'A file';
  if (uri === null) return <p class="media">{label}, which was not recorded</p>;
  if (/^data:image\/[^,]*;base64,/i.test(uri)) return <Picture uri={uri} label={mediaType ?? 'An image'} />;
  if (uri.startsWith('data:'))
    return <p class="media">{`${label}, ${whole(uri.length)} characters encoded`}</p>;
  return (
    <p class="media">
      {label} at <OutsideLink to={uri}>{cut(uri, 200)}</OutsideLink>
    </p>
  );
}

/** The model chose both the title and the address. So only the address is a link, and it reads as where it leads. */
export function Source({ url, title }: { url: string | null; title: string | null }) {
  return (
    <p class="media">
      Source: {title && `${cut(title, 200)} `}
      {url && <OutsideLink to={url}>{cut(url, 200)}</OutsideLink>}
    </p>
  );
}
