import NavigatedViewer from "bpmn-js/lib/NavigatedViewer";

import { type DiagramProps, Drawing } from "./Drawing";
import { optionsFor } from "./options";
import { prepare } from "./prepare";

/** A process, for reading. A file with no diagram is laid out. */
export default function Diagram(props: DiagramProps) {
  return <Drawing {...props} create={(container) => new NavigatedViewer(optionsFor(container))} prepare={prepare} />;
}
