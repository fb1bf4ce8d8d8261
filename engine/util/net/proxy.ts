// Chooses the proxy for a server.
import { BlockList, isIP } from 'node:net';
import { InputError } from '../errors.ts';

/** Uses the kubeconfig's proxy-url, or else HTTPS_PROXY, HTTP_PROXY and NO_PROXY as kubectl reads them. */
export function proxyFor(
  { server, proxy }: { server: string; proxy?: string },
  env: NodeJS.ProcessEnv,
): string | undefined {
  if (proxy) return checkProxyUrl(proxy, "the kubeconfig's proxy-url");
  const url = new URL(server);
  const variable = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const value = env[variable] || env[variable.toLowerCase()];
  if (!value) return undefined;
  const host = url.hostname.replaceAll(/[[\]]/g, '');
  const port = url.port || (url.protocol === 'https:' ? '443' : '80');
  const exempt = `127.0.0.0/8,::1,${env.NO_PROXY || env.no_proxy || ''}`.toLowerCase().split(',');
  if (host === 'localhost' || exempt.some((entry) => exempts(entry.trim(), host, port))) return undefined;
  return checkProxyUrl(value.includes('://') ? value : `http://${value}`, variable);
}

function checkProxyUrl(proxy: string, source: string): string {
  if (/^(https?|socks5h?):\/\//.test(proxy) && URL.canParse(proxy)) return proxy;
  throw new InputError(`${source} must be an http, https or socks5 URL`);
}

function exempts(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  if (entry.includes('/')) return inSubnet(entry, host);
  const [, name = entry, onlyPort] = isIP(entry) ? [] : (/^\[?(.*?)\]?(?::(\d+))?$/.exec(entry) ?? []);
  if (!name || (onlyPort && onlyPort !== port)) return false;
  if (isIP(host)) return name === host;
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function inSubnet(subnet: string, host: string): boolean {
  const [address = '', prefix = ''] = subnet.split('/');
  const version = isIP(host);
  if (!version || version !== isIP(address) || !/^\d+$/.test(prefix)) return false;
  if (Number(prefix) > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(address, Number(prefix), family);
  return list.check(host, family);
}
