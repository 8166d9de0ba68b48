const quoted = (text: string) => `"${text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`)}"`;

/** A new file: one table with one input, one output and an empty rule. Its namespace lets others import it. */
export function blankDecision(id: string, name: string): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" id=${quoted(`${id}_file`)} name=${quoted(name)} namespace=${quoted(`urn:kirto:decisions:${id}`)}>
  <decision id=${quoted(id)} name=${quoted(name)}>
    <decisionTable id="table_1">
      <input id="input_1">
        <inputExpression id="inputExpression_1" typeRef="number">
          <text>amount</text>
        </inputExpression>
      </input>
      <output id="output_1" name="result" typeRef="string" />
      <rule id="rule_1">
        <inputEntry id="inputEntry_1">
          <text></text>
        </inputEntry>
        <outputEntry id="outputEntry_1">
          <text></text>
        </outputEntry>
      </rule>
    </decisionTable>
  </decision>
</definitions>
`;
}
