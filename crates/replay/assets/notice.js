// Tells the banner which missing page has taken the frame.

parent.postMessage(
  { messor: "place", place: location.pathname + location.search, title: document.title },
  "*",
);
