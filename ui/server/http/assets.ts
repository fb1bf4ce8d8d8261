// Holds the page and its files. They are read once, so no request's path ever reaches the file system.
import { readFile } from 'node:fs/promises';

/** One file, ready to be sent. */
export interface Asset {
  type: string;
  body: Buffer | string;
}

const FILES = {
  'app.js': 'text/javascript; charset=utf-8',
  'app.css': 'text/css; charset=utf-8',
  'icon.svg': 'image/svg+xml',
};

/** Every view's address gets this. It holds no data, so it needs no token. */
export const PAGE: Asset = {
  type: 'text/html; charset=utf-8',
  body: `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>kplan</title>
<link rel="icon" href="/assets/icon.svg" type="image/svg+xml">
<link rel="stylesheet" href="/assets/app.css">
<script type="module" src="/assets/app.js"></script>
</head>
<body>
<div id="app"></div>
<noscript>kplan ui needs JavaScript.</noscript>
</body>
</html>
`,
};

/** Returns the files by their paths. The build puts them into `ui/`, beside the bundle. */
export async function readAssets(): Promise<Map<string, Asset>> {
  const read = async ([name, type]: [string, string]): Promise<[string, Asset]> => [
    `/assets/${name}`,
    { type, body: await readFile(new URL(`ui/${name}`, import.meta.url)) },
  ];
  return new Map(await Promise.all(Object.entries(FILES).map(read)));
}
