import {
  checkDescendingPath,
  checkNoBacksteps,
  checkDriverName,
  checkQuantityNotNegative,
  chosenMember,
  requireFields,
} from '../../validation/checks.ts';
import { checkClaimSpec } from '../core/claim.ts';
import { type SourceChecks, STORAGE_SOURCES } from '../core/storage-sources.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { dnsLabel, dnsSubdomain } from '../../validation/formats.ts';
import { checkAnnotations, checkLabels } from '../../validation/labels.ts';
import { checkFieldRef, checkResourceFieldRef, FILE_FIELDS } from './environment.ts';

const SOURCE_ORDER =
  `emptyDir hostPath gitRepo gcePersistentDisk awsElasticBlockStore secret nfs iscsi glusterfs flocker
  persistentVolumeClaim rbd cinder cephfs quobyte downwardAPI fc flexVolume configMap azureFile vsphereVolume
  photonPersistentDisk portworxVolume azureDisk storageos projected scaleIO csi ephemeral image`.split(/\s+/);

function checkMode(mode: Cursor): void {
  if (mode.number < 0 || mode.number > 0o777)
    mode.invalid('must be a number between 0 and 0777 (octal), both inclusive');
}

function checkFilePath(path: Cursor): void {
  if (!path.required()) return;
  checkDescendingPath(path);
  if (path.text.startsWith('..') && !path.text.startsWith('../')) path.invalid("must not start with '..'");
}

function checkKeysAsFiles(source: Cursor, nameField: string): void {
  source.get(nameField).required();
  checkMode(source.get('defaultMode'));
  for (const item of source.get('items').items) {
    item.get('key').required();
    checkFilePath(item.get('path'));
    checkMode(item.get('mode'));
  }
}

function checkFieldsAsFiles(source: Cursor): void {
  checkMode(source.get('defaultMode'));
  for (const { value } of source.get('items').items) {
    const file = source.holding(value);
    checkFilePath(file.get('path'));
    checkMode(file.get('mode'));
    if (file.has('fieldRef')) {
      checkFieldRef(file.get('fieldRef'), FILE_FIELDS);
      if (file.has('resourceFieldRef'))
        file.invalid('fieldRef and resourceFieldRef can not be specified simultaneously');
    } else if (file.has('resourceFieldRef')) {
      if (file.get('resourceFieldRef', 'containerName').required()) checkResourceFieldRef(file.get('resourceFieldRef'));
    } else file.missing('one of fieldRef and resourceFieldRef is required');
  }
}

function checkProjected(projected: Cursor): void {
  checkMode(projected.get('defaultMode'));
  const paths = new Set<string>();
  for (const source of projected.get('sources').items) {
    if (source.keys.length > 1) source.forbidden('may not specify more than 1 volume type per source');
    for (const kind of source.keys) {
      const projection = source.get(kind);
      if (kind === 'secret' || kind === 'configMap') checkKeysAsFiles(projection, 'name');
      if (kind === 'downwardAPI') checkFieldsAsFiles(projection);
      if (kind === 'serviceAccountToken') {
        projection.get('expirationSeconds').between(600, 2 ** 32);
        checkFilePath(projected.holding(projection.value).get('path'));
      }
      for (const path of projection.get('items').items.map((item) => item.get('path').text)) {
        if (path && paths.has(path)) projected.holding(path).invalid('conflicting duplicate paths');
        paths.add(path);
      }
    }
  }
}

/** The metadata of a template for an object that the cluster will make. */
export function checkTemplateMetadata(metadata: Cursor): void {
  checkLabels(metadata.get('labels'));
  checkAnnotations(metadata.get('annotations'));
  for (const field of metadata.keys) {
    if (field !== 'labels' && field !== 'annotations') metadata.get(field).ifSet()?.forbidden('cannot be set');
  }
}

const SOURCES: SourceChecks = {
  ...STORAGE_SOURCES,
  emptyDir: (source) => checkQuantityNotNegative(source.get('sizeLimit')),
  gitRepo(source) {
    requireFields(source, 'repository');
    checkNoBacksteps(source.get('directory'));
  },
  secret: (source) => checkKeysAsFiles(source, 'secretName'),
  configMap: (source) => checkKeysAsFiles(source, 'name'),
  persistentVolumeClaim: (source) => requireFields(source, 'claimName'),
  downwardAPI: checkFieldsAsFiles,
  projected: checkProjected,
  csi(source) {
    checkDriverName(source.get('driver'));
    const name = source.get('nodePublishSecretRef').ifSet()?.get('name').required();
    if (name) source.get('name').holding(name.text).is(dnsSubdomain);
  },
  ephemeral(source) {
    const template = source.get('volumeClaimTemplate');
    if (!template.present()) return;
    checkTemplateMetadata(template.get('metadata'));
    checkClaimSpec(template.get('spec'));
  },
};

/** Gives the valid volumes by name. */
export function checkVolumes(volumes: Cursor): Map<string, Cursor> {
  const valid = new Map<string, Cursor>();
  for (const volume of volumes.items) {
    const name = volume.get('name');
    const isValid = volume.passes(() => {
      const source = chosenMember(volume, SOURCE_ORDER, 'volume type');
      if (source) SOURCES[source.key]?.(source);
      name.required()?.is(dnsLabel);
      if (valid.has(name.text)) name.duplicate();
    });
    if (isValid) valid.set(name.text, volume);
  }
  return valid;
}
