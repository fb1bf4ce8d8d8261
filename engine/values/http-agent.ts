import http from 'node:http';
import https from 'node:https';

// Idle sockets are closed well before a server or a load balancer would close them under a request.
const POOL = { keepAlive: true, timeout: 30_000, maxFreeSockets: 64 };

export async function agentFor(proxy: string | undefined, secure: boolean): Promise<http.Agent> {
  if (!proxy) return secure ? new https.Agent(POOL) : new http.Agent(POOL);
  if (proxy.startsWith('socks')) {
    const { SocksProxyAgent } = await import('socks-proxy-agent');
    // kubectl lets the proxy resolve names, whichever scheme is written.
    return new SocksProxyAgent(proxy.replace(/^socks5:/, 'socks5h:'), { keepAlive: true });
  }
  const { HttpProxyAgent, HttpsProxyAgent } = await import('hpagent');
  return secure ? new HttpsProxyAgent({ ...POOL, proxy }) : new HttpProxyAgent({ ...POOL, proxy });
}
