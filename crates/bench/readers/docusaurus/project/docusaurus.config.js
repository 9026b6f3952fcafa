export default {
  title: "Valley",
  url: process.env.SITE_ORIGIN,
  baseUrl: "/",
  presets: [["classic", { docs: { routeBasePath: "/" }, blog: false }]],
  // The search that Docusaurus comes with needs Algolia's servers.
  themes: [
    ["@easyops-cn/docusaurus-search-local", { hashed: true, docsRouteBasePath: "/", indexBlog: false }],
  ],
  themeConfig: {
    navbar: { title: "Valley", logo: { alt: "", src: "logo-light.png", srcDark: "logo-dark.png" } },
  },
};
