import { debianLayer } from '../layers.ts';

/** A shell and the usual tools; on purpose no curl, jq, nc or openssl, which upstream images may lack. */
export const debianBase = debianLayer(
  'debian-base',
  ['bash', 'dash', 'coreutils', 'findutils', 'grep', 'sed', 'mawk', 'tar', 'gzip', 'hostname', 'libc-bin'],
  {
    'usr/bin/awk': { link: 'mawk' },
    'etc/passwd': 'root:x:0:0:root:/root:/bin/bash\n',
    'etc/group': 'root:x:0:\n',
    tmp: { folder: 0o1777 },
  },
);
