// The component for each element type of views/elements.py and views/controls.py.

import { createButton, createDownload } from "./controls/buttons.js";
import { createCellGrid } from "./controls/cell_grid.js";
import { createMenu, createMultiSelect, createRadioGroup, createToggle } from "./controls/choices.js";
import { createFileInput } from "./controls/file_input.js";
import { Slider } from "./controls/slider.js";
import { createTextBox } from "./controls/text_box.js";
import { createChart } from "./elements/chart.js";
import { createDialog, createFold, createGroup, createLink, createTabs } from "./elements/containers.js";
import { createFormula, createMarkdown } from "./elements/markup.js";
import { createCode, createDataTable, createImage, createNote, createText } from "./elements/outputs.js";
import { Plot } from "./figure/plot.js";
import { createPlayer } from "./player/player.js";

/** @type {Record<string, (context: RenderContext, spec: any) => Component>} */
const FACTORIES = {
  Button: createButton,
  CellGrid: createCellGrid,
  ChartPlot: createChart,
  Code: createCode,
  DataTable: createDataTable,
  Dialog: createDialog,
  Download: createDownload,
  FileInput: createFileInput,
  Fold: createFold,
  Formula: createFormula,
  Group: (context, spec) => (spec.layout === "tabs" ? createTabs(context) : createGroup(context, spec)),
  Image: createImage,
  Link: createLink,
  Markdown: createMarkdown,
  MultiSelect: createMultiSelect,
  Note: createNote,
  Player: createPlayer,
  Plot: (context) => new Plot(context),
  Select: (context, spec) => (spec.layout === "buttons" ? createRadioGroup(context) : createMenu(context)),
  Slider: (context, spec) => new Slider(context, spec),
  Text: createText,
  TextBox: createTextBox,
  Toggle: createToggle,
};

/** @param {ElementSpec} spec @param {RenderContext} context */
export const createComponent = (spec, context) => FACTORIES[spec.type](context, spec);
