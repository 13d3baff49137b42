// What the console uses of Chart.js, which the build takes from the system.
declare class Chart {
  static instances: Record<string, Chart>;
  constructor(canvas: HTMLCanvasElement, configuration: object);
  canvas: HTMLCanvasElement;
  destroy(): void;
}
