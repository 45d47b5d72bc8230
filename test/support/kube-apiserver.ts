/**
 * A real API server for the tests in test/cluster.
 *
 *   let kube: KubeApiServer;
 *   beforeAll(async () => { kube = await KubeApiServer.start({ controllers: ['deployment'] }); });
 *   afterAll(() => kube?.stop());
 */
export { KubeApiServer } from '../../scripts/cluster/kube-apiserver.ts';
export { findTool, toolPath } from '../../scripts/cluster/kube-tools.ts';
