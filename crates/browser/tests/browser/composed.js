// Builds a page from the plan that composed.rs puts before this script: widgets within widgets, beside furniture.

const WORDS = "ash birch cedar date elm fir gum hazel ivy juniper kapok larch maple nutmeg oak pine".split(
  " ",
);
/** By depth: the choices that outlast a change further up. */
const kept = [];

function make(parent, tag, text = "", className = "", onclick = null) {
  const element = Object.assign(document.createElement(tag), { textContent: text, className, onclick });
  if (plan.furniture.includes("ids")) element.id = `e${Math.random().toString(36).slice(2)}`;
  if (onclick) element.style.cursor = "pointer";
  return parent.appendChild(element);
}

const inWords = (path) => path.map((step, depth) => WORDS[(step + 5 * depth) % WORDS.length]).join(" ");

function labelOf(level, path) {
  const last = path.at(-1);
  return {
    own: inWords(path),
    shared: `${WORDS[last]} ${"I".repeat(path.length)}`,
    numbered: `Part ${last + 1}`,
    coded: `No. ${path.join("")}`,
  }[level.labels];
}

/** Shows what a choice leads to. */
function fill(panel, path) {
  const [level, next] = plan.levels.slice(path.length - 1);
  const address = `/data/${path.join("-")}`;
  if (level.titled) make(panel, "h3", `About ${inWords(path)}`);
  if (level.loads === "picture") make(panel, "img").src = address;
  if (level.loads === "text") {
    const text = make(panel, "p");
    fetch(address).then(() => text.append(`The story of ${inWords(path)}`));
  }
  if (next) widgets[next.kind](make(panel, "div", "", `level${"x".repeat(path.length)}`), next, path);
}

const each = (level, visit) => Array.from({ length: level.count }, (_, at) => visit(at));

/** One choice is on show at a time. `drawBar` gets the bar, the choice, and the function that makes another. */
const oneOf = (drawBar) => (host, level, path) => {
  const parts = [make(host, "div", "", `${level.kind}-bar`), make(host, "div")];
  const [bar, panel] = level.barIsLast ? [host.appendChild(parts[0]), parts[1]] : parts;
  function choose(at) {
    if (at < 0 || at >= level.count) return;
    if (level.keeps) kept[path.length] = at;
    bar.replaceChildren();
    drawBar(bar, at, choose, level, path);
    panel.replaceChildren();
    fill(panel, [...path, at]);
  }
  choose(kept[path.length] ?? 0);
};

/** Each choice has a button in a row of its own. */
const rows = (open) => (host, level, path) => {
  const list = make(host, "div");
  const shared = make(host, "div");
  each(level, (at) => {
    const row = make(list, "div", "", "row");
    const label = labelOf(level, [...path, at]);
    if (level.hasPlainButtons) make(row, "span", label);
    const work = () => open({ host, list, shared, own, level, path: [...path, at] });
    make(row, level.tag, level.hasPlainButtons ? "Show" : label, level.kind, work);
    const own = make(row, "div", "", "own");
  });
};

function toggle({ own, path }) {
  if (own.firstChild) own.replaceChildren();
  else fill(own, path);
}

const widgets = {
  tabs: oneOf((bar, chosen, choose, level, path) =>
    each(level, (at) =>
      make(bar, level.tag, labelOf(level, [...path, at]), at === chosen ? "tab active" : "tab", () =>
        choose(at),
      ),
    ),
  ),
  menu: oneOf((bar, chosen, choose, level, path) => {
    const menu = make(bar, "select");
    each(level, (at) => make(menu, "option", labelOf(level, [...path, at])));
    menu.name = `choice${path.length}`;
    menu.selectedIndex = chosen;
    menu.onchange = () => choose(menu.selectedIndex);
  }),
  pager: oneOf((bar, chosen, choose, level) => {
    make(bar, "button", "Previous", "", () => choose(chosen - 1)).disabled = level.marksEnds && chosen === 0;
    make(bar, "button", "Next", "", () => choose(chosen + 1)).disabled =
      level.marksEnds && chosen === level.count - 1;
  }),
  numbers: oneOf((bar, chosen, choose, level) =>
    each(level, (at) => {
      if (level.marksEnds || Math.abs(at - chosen) < 2)
        make(bar, level.tag, at + 1, at === chosen ? "page active" : "page", () => choose(at));
    }),
  ),
  more(host, level, path) {
    const list = make(host, "div");
    let shown = 0;
    function extend() {
      if (shown < level.count) fill(make(list, "div"), [...path, shown++]);
      if (shown === level.count && level.marksEnds) button.remove();
    }
    const button = make(host, "button", "Load more", "more", extend);
    extend();
  },
  folds: rows(toggle),
  accordion: rows((row) => {
    for (const { lastChild } of row.list.children) if (lastChild !== row.own) lastChild.replaceChildren();
    toggle(row);
  }),
  preview: rows(({ shared, level, path }) => {
    // Some pages only ever add to what they show.
    if (level.marksEnds || path.length < plan.levels.length) shared.replaceChildren();
    fill(shared, path);
  }),
  dialog: rows(({ path }) => {
    const cover = make(document.body, "div", "", "cover");
    cover.style = "position: fixed; inset: 0; background: white; overflow: auto";
    fill(cover, path);
    make(cover, "button", "×", "close", () => cover.remove());
  }),
  detail: rows(({ host, level, path }) => {
    host.replaceChildren();
    make(host, "button", "Back", "back", () => {
      host.replaceChildren();
      widgets.detail(host, level, path.slice(0, -1));
    });
    fill(host, path);
  }),
};

const furniture = {
  ids() {},
  menu(header) {
    make(header, "button", "Menu", "burger", () => links.toggleAttribute("hidden"));
    const links = Object.assign(make(header, "nav"), { innerHTML: "<a href=/about>About</a>", hidden: true });
  },
  theme(header) {
    const button = make(header, "button", "Dark", "theme", () => {
      button.textContent = document.body.classList.toggle("dark") ? "Light" : "Dark";
    });
  },
  clock(header) {
    const face = make(header, "span");
    setInterval(() => face.replaceChildren(new Date().toLocaleTimeString()), 1000);
  },
  teaser(header) {
    const box = make(header, "div");
    let turn = 0;
    (function rotate() {
      box.replaceChildren();
      make(box, "button", `Read about ${WORDS[turn++ % 5]}`, "teaser", () => make(box, "span", "Soon"));
      setTimeout(rotate, 3000);
    })();
  },
};

const header = make(document.body, "header");
make(document.body, "p", "The town's library and its collections. ".repeat(12));
for (const name of plan.furniture) furniture[name](header);
widgets[plan.levels[0].kind](make(document.body, "main"), plan.levels[0], []);
