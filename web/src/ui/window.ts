import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Rows drawn beyond each edge, so that Tab always finds the next one. */
const overscan = 8;

/**
 * For a scrolling element of `count` rows of one height: which rows to draw, and the padding that stands for the rest.
 */
export function useWindow<Element extends HTMLElement>(count: number, rowPixels: number) {
  const scroller = useRef<Element>(null);
  const [top, setTop] = useState(0);
  const [height, setHeight] = useState(innerHeight);
  useLayoutEffect(() => {
    const measure = () => setHeight(innerHeight);
    addEventListener("resize", measure);
    return () => removeEventListener("resize", measure);
  }, []);
  const span = Math.ceil(height / rowPixels) + 2 * overscan;
  const first = Math.max(0, Math.min(top - overscan, count - span));
  const end = Math.min(count, first + span);
  return {
    first,
    end,
    before: `${first * rowPixels}px`,
    after: `${(count - end) * rowPixels}px`,
    scroller,
    onScroll: () => setTop(Math.floor((scroller.current?.scrollTop ?? 0) / rowPixels)),
  };
}
