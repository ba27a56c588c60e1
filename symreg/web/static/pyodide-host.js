// The worker in which symreg runs on a static site, seen from the page.
import { byId } from "./forms.js";

// symreg stops a slow step by itself. This is for one that is stuck in compiled code, or for very many.
const MAX_SECONDS = 60;

function showProgress({ text, done, total }) {
  byId("loading").hidden = !text;
  byId("loading-text").textContent = total ? `${text} ${(done / 1e6).toFixed(1)} of ${(total / 1e6).toFixed(1)} MB` : text;
  if (total) byId("loading-bar").value = done / total;
  else byId("loading-bar").removeAttribute("value");
}

/** A function that answers requests one after another. After a failure, the next request starts a new worker. */
export function inBrowser(runtime) {
  let worker = null;
  let last = Promise.resolve();

  function exchange(job, body) {
    worker ??= new Worker("worker.js", { type: "module" });
    let watchdog;
    return new Promise((resolve, reject) => {
      function giveUp(message) {
        worker.terminate();
        worker = null;
        reject(new Error(message));
      }
      worker.onerror = () => giveUp("symreg could not start: it needs a recent browser. Your text is kept.");
      worker.onmessage = ({ data }) => {
        clearTimeout(watchdog);
        if (data.progress) showProgress(data.progress);
        else if (data.isWorking) {
          const message = `This took more than ${MAX_SECONDS} seconds and was stopped: try a shorter part.`;
          watchdog = setTimeout(giveUp, MAX_SECONDS * 1000, message);
        } else if (data.failure) giveUp(data.failure);
        else if (data.error) reject(new Error(data.error));
        else resolve(data.result);
      };
      worker.postMessage({ runtime, job, body });
    }).finally(() => {
      clearTimeout(watchdog);
      showProgress({ text: "" });
    });
  }

  // Browsers offer this over HTTPS only. Without it the page works, but not offline.
  navigator.serviceWorker?.register("offline.js").catch(console.warn);

  return (job, body) => {
    const answer = last.then(() => exchange(job, body));
    last = answer.catch(() => {});
    return answer;
  };
}
