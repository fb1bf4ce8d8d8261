import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';

async function fetchBytes(url: string) {
  const response = await fetch(url).catch((cause: unknown) => {
    throw new Error(`cannot download ${url}; with micromamba installed it is not needed`, { cause });
  });
  if (!response.ok) throw new Error(`cannot download ${url}: HTTP ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

/** Saves `url` as an executable file, if the list at `checksums` has its SHA-256. */
export async function download(url: string, checksums: string, path: string) {
  const [content, published] = await Promise.all([fetchBytes(url), fetchBytes(checksums)]);
  const digest = createHash('sha256').update(content).digest('hex');
  if (!published.includes(digest)) throw new Error(`${url} does not match its checksum in ${checksums}`);
  await writeFile(path, content, { mode: 0o755 });
}
