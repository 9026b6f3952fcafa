// The JSON API that the benchmark's server gives both apps. No answer holds a URL.

async function get(path) {
  const response = await fetch(`/api/${path}`);
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.json();
}

export const getPage = (kind, page) => get(`${kind}?page=${page}`);
export const getItem = (kind, slug) => get(`${kind}/${slug}`);
export const getNotes = (kind, slug) => get(`${kind}/${slug}/notes`);
export const pictureOf = (slug) => `/pictures/${slug}.svg`;
