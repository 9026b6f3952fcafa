import { readdirSync } from "node:fs";

const topics = readdirSync(".")
  .filter((file) => file.endsWith(".md") && file !== "index.md")
  .map((file) => file.replace(".md", ""));

export default {
  title: "Valley",
  outDir: "../site",
  themeConfig: {
    logo: { light: "/logo-light.png", dark: "/logo-dark.png" },
    search: { provider: "local" },
    sidebar: topics.map((topic) => ({ text: topic, link: `/${topic}` })),
  },
};
