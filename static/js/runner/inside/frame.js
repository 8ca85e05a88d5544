/** The sandbox page's only script. It starts one worker, which inherits the page's policy and ends with it. */
addEventListener("message", function start({ source, data, ports }) {
  if (parent === window || source !== parent) return;
  removeEventListener("message", start);
  const worker = new Worker(URL.createObjectURL(new Blob([data.sources.worker], { type: "text/javascript" })));
  worker.postMessage(data, [...ports]);
});
