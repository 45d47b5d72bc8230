export { Control } from './access/control.ts';
export { app as default } from './app.ts';
