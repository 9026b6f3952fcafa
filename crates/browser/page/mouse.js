// Makes the events of a mouse or a finger.

const POINTER = { bubbles: true, cancelable: true, composed: true, view: window, pointerType: "mouse" };

/** A point in it. Pages are turned on their right side. @param {Element} element */
function pointIn(element, across = 0.85, down = 0.5) {
  const { left, top, width, height } = element.getBoundingClientRect();
  const [x, y] = [left + width * across, top + height * down];
  return { clientX: x, clientY: y, screenX: x, screenY: y };
}

/** @param {Element} element @param {string} step @param {MouseEventInit} [at] */
function tellOfMouse(element, step, at) {
  const init = { ...POINTER, ...at, bubbles: step !== "enter" };
  element.dispatchEvent(new PointerEvent(`pointer${step}`, { ...init, isPrimary: true, pointerId: 1 }));
  element.dispatchEvent(new MouseEvent(`mouse${step}`, init));
}

/** @param {Element} element */
function hover(element) {
  for (const step of ["over", "enter", "move"]) tellOfMouse(element, step, pointIn(element));
}

/** All that a mouse does before the click. @param {Element} element @param {MouseEventInit} [at] */
function press(element, at) {
  for (const step of ["over", "enter", "down", "up"])
    tellOfMouse(element, step, { ...at, buttons: step === "down" ? 1 : 0 });
}

/** A flick in the direction of reading. A longer one would pass over a slide. @param {Element} surface @param {boolean} byFinger */
function swipe(surface, byFinger) {
  const way = [0.9, 0.8, 0.7, 0.6, 0.5, 0.45].map((across) => pointIn(surface, across));
  if (getComputedStyle(surface).direction === "rtl") way.reverse();
  const under = document.elementFromPoint(way[0].clientX, way[0].clientY);
  const target = under && surface.contains(under) ? under : (surface.firstElementChild ?? surface);
  /** @param {number} index */
  function pass(index) {
    const at = way[index];
    const stage = index === 0 ? 0 : index < way.length - 1 ? 1 : 2;
    if (byFinger) {
      const changedTouches = [new Touch({ identifier: 1, target, ...at, pageX: at.clientX + scrollX })];
      const touches = stage < 2 ? changedTouches : [];
      const init = { ...POINTER, changedTouches, touches, targetTouches: touches };
      target.dispatchEvent(new TouchEvent(["touchstart", "touchmove", "touchend"][stage], init));
    } else {
      tellOfMouse(target, ["down", "move", "up"][stage], { ...at, buttons: stage < 2 ? 1 : 0 });
    }
  }
  // A picture that turns as it is dragged shows another view at each point.
  for (const index of way.keys()) setTimeout(pass, 40 * index, index);
}

/** @param {Element} element @param {boolean} [twice] */
function click(element, twice, at = pointIn(element)) {
  press(element, at);
  element.dispatchEvent(new PointerEvent("click", { ...POINTER, ...at, detail: 1 }));
  if (twice) element.dispatchEvent(new MouseEvent("dblclick", { ...POINTER, ...at, detail: 2 }));
}
