import type { AdmissionRequest } from '../../../cluster/admission/request.ts';
import { getIn, type JsonObject, withIn } from '../../../value/json.ts';
import type { Edit, Graph } from '../graph/graph.ts';
import type { PodTemplate } from '../graph/templates.ts';
import { workloadOf } from '../workloads.ts';

/** What a workload's controller acts on. `object` and `old` are the workload's, and `ref` is that of the edited object. */
export interface WorkloadWrite extends AdmissionRequest {
  readonly edit: Edit;
}

/** An Argo Rollout comes with the template that it borrows. */
export async function workloadWrites(graph: Graph): Promise<WorkloadWrite[]> {
  return (await graph.templateEdits())
    .map(({ edit, before, after }) => ({
      edit,
      ref: edit.ref,
      type: edit.type,
      old: whole(before),
      object: whole(after),
    }))
    .filter(({ object, old }) => workloadOf(object ?? old));
}

function whole(template: PodTemplate | undefined): JsonObject | undefined {
  if (!template || template.holder === template.object) return template?.object;
  return withIn(template.object, template.at, getIn(template.holder, ...template.at));
}
