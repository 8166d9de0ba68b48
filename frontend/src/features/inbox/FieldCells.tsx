/** A task's fields: columns where the list is wide, and one line where it is narrow. */
import type { Task } from "../../api/types";
import { type Field, isNumeric, SortHeading, valueIn } from "../lists";
import classes from "./FieldCells.module.css";

export function FieldHeadings({ fields }: { fields: Field[] }) {
  if (!fields.length) return null;
  return (
    <div className={classes.headings}>
      Task
      <div className={classes.cells}>
        {fields.map((field) => (
          <span key={field.name} data-numeric={isNumeric(field) || undefined}>
            <SortHeading by={`field.${field.name}`} label={field.label} />
          </span>
        ))}
      </div>
    </div>
  );
}

export function FieldCells({ task, fields }: { task: Task; fields: Field[] }) {
  if (!fields.length) return null;
  return (
    <div className={classes.cells}>
      {fields.map((field) => {
        const text = valueIn(task, field);
        return (
          <span key={field.name} data-numeric={isNumeric(field) || undefined} title={`${field.label}: ${text}`}>
            {text}
          </span>
        );
      })}
    </div>
  );
}
