// Runs in every document before the page's own scripts, and keeps count of what
// is about to change it. The top document asks its frames, where it may.
(() => {
  const key = Symbol.for('bench.watch');
  if (window[key]) return;

  // A timer counts if it is short, and was set in answer to loading or to input.
  // One that a timer set, as a clock does, would never let the page settle.
  const shortTimer = 1000;
  const answerWithin = 250;

  const now = Date.now.bind(Date);
  const timers = new Set();
  let changed = now();
  let prompted = 0;
  let download = 0;
  let inTimer = false;
  const change = () => { changed = now(); };

  const observer = new MutationObserver(change);
  const roots = new Set();
  const watch = root => {
    roots.add(new WeakRef(root));
    observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
    root.addEventListener('scroll', change, { capture: true, passive: true });
    return root;
  };
  watch(document);
  for (const type of ['pointermove', 'pointerdown', 'pointerup', 'click', 'keydown', 'keyup', 'input', 'change', 'scroll', 'load']) {
    addEventListener(type, () => { prompted = now(); }, { capture: true, passive: true });
  }

  window.navigation?.addEventListener('navigate', e => { if (e.downloadRequest !== null) download = now(); });

  const wrap = (owner, name, apply) => { owner[name] = new Proxy(owner[name], { apply }); };
  wrap(Element.prototype, 'attachShadow', (...call) => watch(Reflect.apply(...call)));
  wrap(window, 'setTimeout', (set, self, [task, delay, ...args]) => {
    if (typeof task !== 'function') return Reflect.apply(set, self, [task, delay, ...args]);
    const id = Reflect.apply(set, self, [function () {
      if (timers.delete(id)) change();
      inTimer = true;
      try { Reflect.apply(task, this, args); } finally { inTimer = false; }
    }, delay]);
    const answers = document.readyState !== 'complete' || now() - prompted < answerWithin;
    if (answers && !inTimer && !(delay > shortTimer)) timers.add(id);
    return id;
  });
  for (const name of ['clearTimeout', 'clearInterval']) {
    wrap(window, name, (clear, self, args) => { timers.delete(args[0]); return Reflect.apply(clear, self, args); });
  }

  // An endless animation, such as a spinner's, is not waited for.
  const moving = a => a.playState === 'running' && a.timeline === document.timeline &&
    Number.isFinite(a.effect?.getComputedTiming().endTime);

  const idleTime = () => {
    if (timers.size > 0 || document.readyState === 'loading') return 0;
    for (const ref of roots) {
      const root = ref.deref();
      if (!root) roots.delete(ref);
      else if (root.getAnimations().some(moving)) return 0;
    }
    let idle = now() - changed;
    for (let i = 0; window[i]; i++) {
      try { idle = Math.min(idle, window[i][key]().idle); } catch { /* of another origin */ }
    }
    return idle;
  };
  Object.defineProperty(window, key, { value: () => ({ idle: idleTime(), download }) });
})();
