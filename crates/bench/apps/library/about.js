// A route in a bundle of its own.

import { createElement as h } from "react";

export default function About() {
  return h("p", null, "Biblioteket låner ut bøker til alle.");
}
