// Returns the texts that the function named by `how` finds for `what`.
(how, what) => {
	// Open shadow roots are searched too, as OSWorld's browser library does.
	const all = (selector, root = document) => [
		...root.querySelectorAll(selector),
		...[...root.querySelectorAll("*")].flatMap(e => e.shadowRoot ? all(selector, e.shadowRoot) : []),
	];
	const inside = (selector, child) => all(selector).map(e => e.querySelector(child)).filter(Boolean);
	const atPath = () => {
		const node = document.evaluate(what, document, null, XPathResult.FIRST_ORDERED_NODE_TYPE).singleNodeValue;
		return node ? [node] : [];
	};
	const says = e => !e.matches("script, style") &&
		e.textContent.replace(/\s+/g, " ").toLowerCase().includes(what.toLowerCase());
	return {
		class: () => all("." + what).map(e => e.textContent),
		ownTexts: () => [...all("." + what)[0]?.childNodes ?? []]
			.filter(n => n.nodeType === Node.TEXT_NODE && n.data.trim()).map(n => n.data),
		headings: () => inside("." + what, "h3").map(e => e.textContent),
		products: () => inside(`.${what} li.catAllProducts`, "span").map(e => e.innerText),
		label: () => all("body *").filter(e => says(e) && ![...e.children].some(says)).map(e => e.textContent),
		xpath: () => atPath().map(e => e.textContent),
		input: () => atPath().map(e => String((e.control ?? e).value ?? "")),
	}[how]();
}
