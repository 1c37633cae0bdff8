// Small workflows in Liferay's XML.

export const exits = (...targets: string[]) =>
  `<transitions>${targets
    .map(
      (target, n) =>
        `<transition><name>${target}</name><target>${target}</target>${n > 0 ? '<default>false</default>' : ''}</transition>`,
    )
    .join('')}</transitions>`;

export const script = (source: string, language = 'groovy') =>
  `<script><![CDATA[${source}]]></script><script-language>${language}</script-language>`;

/** Start, the node, and an end for each of its exits. The node is on line 3. */
export const withNode = (tag: string, name: string, children: string, ends = ['end']) => `<workflow-definition>
<state><name>start</name><initial>true</initial>${exits(name)}</state>
<${tag}><name>${name}</name>${children}${exits(...ends)}</${tag}>
${ends.map((end) => `<state><name>${end}</name></state>`).join('')}
</workflow-definition>`;

export const withCondition = (source: string, language?: string) =>
  withNode('condition', 'route', script(source, language), ['a', 'b']);

export const withTask = (children: string, assignments = '<user/>') =>
  withNode('task', 'check', `<assignments>${assignments}</assignments>${children}`);

const setStatus = (status: string) =>
  `WorkflowStatusManagerUtil.updateStatus(WorkflowConstants.getLabelStatus("${status}"), workflowContext);`;

export const APPROVAL = `<?xml version="1.0"?>
<workflow-definition xmlns="urn:liferay.com:liferay-workflow_7.4.0">
  <name>Desk check</name>
  <version>3</version>
  <state><id>filed</id><initial>true</initial>${exits('edit')}</state>
  <task>
    <name>edit</name>
    <description>The desk reads it</description>
    <metadata>
      <![CDATA[ {"xy": [10.5, -20], "transitions": {"return": {"bendpoints": [[1, 2]]}}} ]]>
    </metadata>
    <labels>
      <label language-id="fr_FR">Révision</label>
      <label language-id="en_US">
        Editing
      </label>
    </labels>
    <assignments><roles><role><role-type>site</role-type><name>Desk Editor</name></role></roles></assignments>
    <transitions>
      <transition><id>accept</id><target>out</target></transition>
      <transition><name>return</name><target>rework</target><default>false</default></transition>
    </transitions>
  </task>
  <task>
    <name>rework</name>
    <actions>
      <action><name>Send back</name>${script(setStatus('denied') + setStatus('pending'))}<execution-type>onAssignment</execution-type></action>
      <notification>
        <name>Returned</name>
        <description>From \${userName}</description>
        <template><![CDATA[Back to you<#if taskComments?has_content>: \${taskComments}</#if>]]></template>
        <template-language>freemarker</template-language>
        <notification-type>user-notification</notification-type>
        <execution-type>onAssignment</execution-type>
      </notification>
    </actions>
    <assignments><user/></assignments>
    <transitions><transition><name>again</name><target>edit</target></transition></transitions>
  </task>
  <state>
    <name>out</name>
    <actions><action><name>Release</name><status>0</status><priority>2</priority><execution-type>onEntry</execution-type></action></actions>
  </state>
</workflow-definition>
`;
