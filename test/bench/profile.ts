// With --profile, a benchmark leaves CPU profiles and a list of kplan's requests in a folder.
import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

/** Makes Node write a CPU profile as it exits. A later process of the same name replaces it. */
export const profileFlags = (folder: string | undefined, name: string) =>
  folder ? ['--cpu-prof', `--cpu-prof-dir=${folder}`, `--cpu-prof-name=${name}.cpuprofile`] : [];

// Date.parse drops the microseconds.
const millisecondsOf = (time: string) => Date.parse(time) + Number(time.slice(23, 26)) / 1000;

/** Writes one line for each request, in the order of arrival: when, for how long, the answer, and what. */
export async function listRequests(auditLog: string, folder: string) {
  const requests: { at: number; text: string }[] = [];
  for await (const line of createInterface({ input: createReadStream(auditLog) })) {
    if (!line.includes('"userAgent":"kplan"') || !line.endsWith('}')) continue;
    const { stage, verb, requestURI, responseStatus, requestObject, ...event } = JSON.parse(line);
    if (stage !== (verb === 'watch' ? 'ResponseStarted' : 'ResponseComplete')) continue;
    const at = millisecondsOf(event.requestReceivedTimestamp);
    const took = `${(millisecondsOf(event.stageTimestamp) - at).toFixed(1)} ms`.padStart(10);
    const sent = `${requestObject ? JSON.stringify(requestObject).length : 0} B`.padStart(9);
    const time = event.requestReceivedTimestamp.slice(11, 24);
    requests.push({ at, text: `${time} ${took} ${sent} ${responseStatus?.code} ${verb} ${requestURI}\n` });
  }
  await writeFile(
    join(folder, 'requests.txt'),
    requests.sort((a, b) => a.at - b.at).map(({ text }) => text),
  );
}
