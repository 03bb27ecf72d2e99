import type { RefObject } from "preact";
import { useCallback, useLayoutEffect, useRef, useState } from "preact/hooks";
import { run } from "./state.ts";

const NEAR_END_PIXELS = 8;

interface Following {
  scroller: RefObject<HTMLDivElement | null>;
  content: RefObject<HTMLDivElement | null>;
  isFollowing: boolean;
  setFollowing(this: void, follow: boolean): void;
}

/** Keeps the end of a growing list in sight, until the user scrolls away from it. */
export function useFollowing(): Following {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  const [isFollowing, showFollowing] = useState(true);

  const setFollowing = useCallback((follow: boolean) => {
    follows.current = follow;
    showFollowing(follow);
    if (follow) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, []);

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || !content.current) return undefined;
    const measure = (): { top: number; end: number } => ({
      top: element.scrollTop,
      end: element.scrollHeight - element.clientHeight,
    });
    let before = measure();
    const updateFollowing = (): void => {
      const { top, end } = measure();
      // The list also scrolls when rows change size, so only a move at an unchanged height counts as the user's.
      const wentUp = top < before.top && end === before.end;
      const isAtEnd = end - top <= NEAR_END_PIXELS;
      if (wentUp) setFollowing(end - top < 1);
      else setFollowing(follows.current || isAtEnd);
      before = measure();
    };
    const observer = new ResizeObserver(updateFollowing);
    observer.observe(element);
    observer.observe(content.current);
    const stopOnWheelUp = ({ deltaY }: WheelEvent): void => {
      if (deltaY < 0 && element.scrollTop > 0) setFollowing(false);
    };
    // The browser would scroll smoothly, and a row that changes size on the way would interrupt that.
    const jumpByKey = (event: KeyboardEvent): void => {
      if (event.target !== element || (event.key !== "Home" && event.key !== "End")) return;
      event.preventDefault();
      setFollowing(event.key === "End");
      if (event.key === "Home") element.scrollTo({ top: 0 });
    };
    element.addEventListener("keydown", jumpByKey);
    element.addEventListener("scroll", updateFollowing, { passive: true });
    element.addEventListener("wheel", stopOnWheelUp, { passive: true });
    let startedAt = run.value?.startedAt;
    const unsubscribe = run.subscribe(() => {
      if (run.value && run.value.startedAt !== startedAt) setFollowing(true);
      startedAt = run.value?.startedAt;
    });
    return () => {
      observer.disconnect();
      unsubscribe();
    };
  }, [setFollowing]);

  return { scroller, content, isFollowing, setFollowing };
}
