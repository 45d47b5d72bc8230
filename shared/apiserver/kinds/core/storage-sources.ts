import { checkNoBacksteps, requireFields } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';

export type SourceChecks = Readonly<Record<string, (source: Cursor) => void>>;

const HOST_PATH_TYPES = [
  '',
  'BlockDevice',
  'CharDevice',
  'Directory',
  'DirectoryOrCreate',
  'File',
  'FileOrCreate',
  'Socket',
];

const needing =
  (...fields: string[]) =>
  (source: Cursor): void =>
    requireFields(source, ...fields);

/** The kinds of storage that both a pod's volume and a PersistentVolume can name. */
export const STORAGE_SOURCES: SourceChecks = {
  hostPath(source) {
    if (!source.get('path').required()) return;
    checkNoBacksteps(source.get('path'));
    source.get('type').oneOf(HOST_PATH_TYPES);
  },
  nfs(source) {
    requireFields(source, 'server', 'path');
    if (!source.get('path').text.startsWith('/')) source.get('path').invalid('must be an absolute path');
  },
  awsElasticBlockStore: needing('volumeID'),
  azureDisk: needing('diskName', 'diskURI'),
  azureFile: needing('secretName', 'shareName'),
  cephfs: needing('monitors'),
  cinder: needing('volumeID'),
  flexVolume: needing('driver'),
  gcePersistentDisk: (source) => requireFields(source.named('persistentDisk'), 'pdName'),
  glusterfs: needing('endpoints', 'path'),
  iscsi: needing('targetPortal', 'iqn'),
  photonPersistentDisk: needing('pdID'),
  portworxVolume: needing('volumeID'),
  quobyte: needing('registry', 'volume'),
  rbd: needing('monitors', 'image'),
  scaleIO: needing('gateway', 'system', 'volumeName'),
  storageos: needing('volumeName'),
  vsphereVolume: needing('volumePath'),
};
