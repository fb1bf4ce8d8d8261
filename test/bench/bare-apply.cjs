// The floor: applies the ConfigMaps of a JSON file on keep-alive connections, and checks and records nothing.
const { readFileSync } = require('node:fs');
const { Agent, request } = require('node:https');

const [file, namespace] = process.argv.slice(2);
const { clusters, users } = JSON.parse(readFileSync(process.env.KUBECONFIG, 'utf8'));
const { server, 'certificate-authority': authority } = clusters[0].cluster;
const secureContext = require('node:tls').createSecureContext({ ca: readFileSync(authority) });
const options = {
  method: 'PATCH',
  agent: new Agent({ keepAlive: true, maxSockets: 16, secureContext }),
  headers: { authorization: `Bearer ${users[0].user.token}`, 'content-type': 'application/apply-patch+yaml' },
};

for (const object of JSON.parse(readFileSync(file, 'utf8'))) {
  const path = `/api/v1/namespaces/${namespace}/configmaps/${object.metadata.name}?fieldManager=floor`;
  request(server + path, options, (response) => {
    if (response.resume().statusCode !== 201) throw new Error(`${path}: ${response.statusCode}`);
  }).end(JSON.stringify(object));
}
