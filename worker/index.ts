export { Control } from './access/control.ts';
export { app as default } from './app.ts';
export { Catalog } from './store/catalog.ts';
export { Resource } from './store/resource.ts';
