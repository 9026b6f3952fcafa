// A Vue app. Cards are <div>s, the pager is of <a href="#">, and an item's notes load on disclosure.

import { createApp, h, ref, watchEffect } from "vue";
import { createRouter, createWebHistory, RouterLink, RouterView, useRoute } from "vue-router";
import { getItem, getNotes, getPage, pictureOf } from "./api.js";

const cards = (kind, items) =>
  items.map(({ slug, title }) =>
    h("div", { key: slug, class: "row", onClick: () => router.push(`/${kind}/${slug}`) }, title),
  );

const Objects = {
  setup() {
    const page = ref(1);
    const list = ref({ items: [], pages: 0 });
    watchEffect(async () => {
      list.value = await getPage("objects", page.value);
    });
    const pageLink = (number) => {
      const onClick = (event) => {
        event.preventDefault();
        page.value = number;
      };
      return h("a", { href: "#", class: { current: number === page.value }, onClick }, number);
    };
    const pager = () => Array.from({ length: list.value.pages }, (_, index) => pageLink(index + 1));
    return () => h("section", [cards("objects", list.value.items), h("p", pager())]);
  },
};

const Events = {
  setup() {
    const lists = ref([]);
    const loadMore = async () => lists.value.push(await getPage("events", lists.value.length + 1));
    loadMore();
    return () =>
      h("section", [
        lists.value.flatMap((list) => cards("events", list.items)),
        lists.value.length < lists.value[0]?.pages && h("button", { onClick: loadMore }, "Voir plus"),
      ]);
  },
};

const Item = {
  setup() {
    const { kind, slug } = useRoute().params;
    const item = ref(null);
    const notes = ref(null);
    getItem(kind, slug).then((answer) => {
      item.value = answer;
    });
    const toggleNotes = async () => {
      notes.value = notes.value ? null : await getNotes(kind, slug);
    };
    return () =>
      item.value &&
      h("article", [
        h("h1", item.value.title),
        h("img", { src: pictureOf(slug), alt: "" }),
        h("p", item.value.text),
        h("div", { class: "more", onClick: toggleNotes }, "Remarques"),
        notes.value && h("p", notes.value.text),
      ]);
  },
};

const router = createRouter({
  history: createWebHistory(),
  routes: [
    { path: "/", component: { render: () => h("h1", "Le musée") } },
    { path: "/objects", component: Objects },
    { path: "/events", component: Events },
    { path: "/visit", component: () => import("./museum/visit.js") },
    { path: "/:kind/:slug", component: Item },
  ],
});

const menu = () =>
  h("nav", [
    h(RouterLink, { to: "/" }, () => "Accueil"),
    h("div", { onClick: () => router.push("/objects") }, "Collection"),
    h("button", { onClick: () => router.push("/events") }, "Agenda"),
    h(RouterLink, { to: "/visit" }, () => "Visite"),
  ]);

createApp({ render: () => [menu(), h(RouterView)] })
  .use(router)
  .mount("#app");
