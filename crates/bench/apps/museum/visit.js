// A route in a bundle of its own.

import { h } from "vue";

export default { render: () => h("p", "Le musée est ouvert tous les jours.") };
