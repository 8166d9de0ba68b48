export { ColumnsMenu, SortHeading } from "./Columns";
export { AddFilter, FilterChips } from "./FieldFilters";
export {
  asMoney,
  type Columns,
  type Field,
  inWords,
  isNumeric,
  useColumns,
  useConditions,
  useFields,
  valueIn,
} from "./fields";
export { FieldValues, Labelled } from "./FieldValues";
export { SavedViews, useSavedViews } from "./SavedViews";
