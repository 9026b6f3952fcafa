// A React app. Rows are <div>s, paging is kept in state, and an item's notes load behind a tab.

import { createElement as h, lazy, Suspense, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Link, Route, Routes, useNavigate, useParams } from "react-router";
import { getItem, getNotes, getPage, pictureOf } from "./api.js";

const About = lazy(() => import("./library/about.js"));

function useAnswer(ask, kind, key) {
  const [answer, setAnswer] = useState(null);
  useEffect(() => {
    ask(kind, key).then(setAnswer);
  }, [ask, kind, key]);
  return answer;
}

function Rows({ kind, items }) {
  const navigate = useNavigate();
  return items.map(({ slug, title }) =>
    h("div", { key: slug, className: "row", onClick: () => navigate(`/${kind}/${slug}`) }, title),
  );
}

function Books() {
  const [page, setPage] = useState(1);
  const list = useAnswer(getPage, "books", page);
  if (!list) return null;
  return h(
    "section",
    null,
    h(Rows, { kind: "books", items: list.items }),
    h("button", { type: "button", disabled: page === 1, onClick: () => setPage(page - 1) }, "‹"),
    h("span", { className: "position" }, `${page} / ${list.pages}`),
    h("button", { type: "button", disabled: page === list.pages, onClick: () => setPage(page + 1) }, "›"),
  );
}

function Authors() {
  const first = useAnswer(getPage, "authors", 1);
  const [later, setLater] = useState([]);
  if (!first) return null;
  const lists = [first, ...later];
  const loadMore = async () => setLater([...later, await getPage("authors", lists.length + 1)]);
  return h(
    "section",
    null,
    h(Rows, { kind: "authors", items: lists.flatMap((list) => list.items) }),
    lists.length < first.pages && h("div", { className: "more", onClick: loadMore }, "Flere"),
  );
}

function Notes({ kind, slug }) {
  return h("p", null, useAnswer(getNotes, kind, slug)?.text);
}

function Item() {
  const { kind, slug } = useParams();
  const item = useAnswer(getItem, kind, slug);
  const [showsNotes, setShowsNotes] = useState(false);
  if (!item) return null;
  return h(
    "article",
    null,
    h("h1", null, item.title),
    h("img", { src: pictureOf(slug), alt: "" }),
    h("span", { className: "tab", onClick: () => setShowsNotes(false) }, "Omtale"),
    h("span", { className: "tab", onClick: () => setShowsNotes(true) }, "Merknader"),
    showsNotes ? h(Notes, { kind, slug }) : h("p", null, item.text),
  );
}

function Menu() {
  const navigate = useNavigate();
  return h(
    "nav",
    null,
    h(Link, { to: "/" }, "Hjem"),
    h("button", { type: "button", onClick: () => navigate("/books") }, "Bøker"),
    h("div", { onClick: () => navigate("/authors") }, "Forfattere"),
    h(Link, { to: "/about" }, "Om oss"),
  );
}

const routes = [
  ["/", h("h1", null, "Biblioteket")],
  ["/books", h(Books)],
  ["/authors", h(Authors)],
  ["/about", h(Suspense, null, h(About))],
  ["/:kind/:slug", h(Item)],
].map(([path, element]) => h(Route, { key: path, path, element }));

createRoot(document.getElementById("app")).render(h(BrowserRouter, null, h(Menu), h(Routes, null, routes)));
