import type { JsonObject } from '#kernel';
import type { FileFormat, WorkflowFile } from '../../contract/index.js';
import { exportLiferay } from './liferay/export.js';
import { writeJsonImage } from './liferay/json-image.js';
import { writeXml } from './liferay/xml.js';
import { exportNodeGraph } from './node-graph/export.js';

/** XML is text, and JSON an object. Throws if the format cannot express the workflow. */
export function exportAs(format: FileFormat, definition: JsonObject): WorkflowFile {
  switch (format) {
    case 'native':
      return definition;
    case 'node-graph':
      return exportNodeGraph(definition);
    case 'liferay':
      return writeXml(exportLiferay(definition));
    case 'liferay-json':
      return writeJsonImage(exportLiferay(definition));
  }
}
