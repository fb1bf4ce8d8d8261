// Service DNS: A records for Services, and for the ready endpoints of headless ones.
import { createSocket } from 'node:dgram';
import type { ObjectMeta } from '../../../engine/api/kube-object.ts';
import type { Api } from '../api.ts';
import { clusterDomain, nodeAddress } from '../settings.ts';
import { follow } from './follow.ts';

interface Service {
  metadata: ObjectMeta;
  spec: { clusterIP?: string };
}

interface EndpointSlice {
  metadata: ObjectMeta;
  endpoints?: { addresses: string[]; hostname?: string; conditions: { ready?: boolean } }[] | null;
}

const headerLength = 12;
const typeA = 1;
const noSuchName = 3;

/** Answers a query's first question. A known name has no records of other types. */
function answer(query: Buffer, lookUp: (name: string) => string[]) {
  const labels: string[] = [];
  let offset = headerLength;
  for (let length; (length = query.readUInt8(offset++)) > 0; offset += length) {
    labels.push(query.toString('latin1', offset, offset + length));
  }
  const addresses = lookUp(labels.join('.').toLowerCase());
  // Without TCP, an answer has to fit into 512 bytes.
  const records = query.readUInt16BE(offset) === typeA ? addresses.slice(0, 15) : [];
  const header = Buffer.alloc(headerLength);
  query.copy(header, 0, 0, 2);
  header.writeUInt16BE(0x8580 | (addresses.length === 0 ? noSuchName : 0), 2); // an authoritative response
  header.writeUInt16BE(1, 4);
  header.writeUInt16BE(records.length, 6);
  // The question's name, type A, class IN, no caching, four bytes.
  const record = [0xc0, headerLength, 0, typeA, 0, 1, 0, 0, 0, 0, 0, 4];
  return Buffer.concat([
    header,
    query.subarray(headerLength, offset + 4),
    ...records.map((address) => Buffer.from([...record, ...address.split('.').map(Number)])),
  ]);
}

export function serveDns(api: Api) {
  const services = follow<Service>(api, '/api/v1/services');
  const slices = follow<EndpointSlice>(api, '/apis/discovery.k8s.io/v1/endpointslices');
  const suffix = `.svc.${clusterDomain}`;

  function lookUp(name: string) {
    if (!name.endsWith(suffix)) return [];
    const [namespace, serviceName, host, ...surplus] = name.slice(0, -suffix.length).split('.').reverse();
    const clusterIP = [...services.values()].find(
      ({ metadata }) => metadata.namespace === namespace && metadata.name === serviceName,
    )?.spec.clusterIP;
    if (!clusterIP || surplus.length > 0) return [];
    if (clusterIP !== 'None' && !host) return [clusterIP];
    return [...slices.values()]
      .filter(({ metadata }) => metadata.namespace === namespace)
      .filter(({ metadata }) => metadata.labels?.['kubernetes.io/service-name'] === serviceName)
      .flatMap(({ endpoints }) => endpoints ?? [])
      .filter(({ conditions, hostname }) => conditions.ready !== false && (!host || hostname === host))
      .flatMap(({ addresses }) => addresses);
  }

  const socket = createSocket('udp4', (query, { port, address }) => {
    try {
      socket.send(answer(query, lookUp), port, address);
    } catch (error) {
      console.error('dropped a malformed DNS query:', error);
    }
  });
  socket.on('error', console.error).bind(53, nodeAddress);
}
