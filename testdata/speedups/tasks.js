// Calls, objects, arrays, strings and arithmetic. The seed sets the data and the size of each task.
var state;

function randomBelow(limit) {
	state = (state * 48271) % 2147483647;
	return state % limit;
}

function Tree(key) {
	this.key = key;
	this.left = this.right = null;
}

Tree.prototype.insert = function (key) {
	var side = key < this.key ? "left" : "right";
	if (this[side])
		this[side].insert(key);
	else
		this[side] = new Tree(key);
};

Tree.prototype.height = function () {
	return 1 + Math.max(this.left ? this.left.height() : 0, this.right ? this.right.height() : 0);
};

function growTree(size) {
	var tree = new Tree(5000);
	for (var i = 0; i < size; i++)
		tree.insert(randomBelow(10000));
	return tree.height();
}

function countWords(size) {
	var text = "", counts = {};
	for (var i = 0; i < size; i++)
		text += randomBelow(2000).toString(36) + (randomBelow(8) ? " " : ". ");
	text.split(/[. ]+/).forEach(function (word) {
		counts[word] = (counts[word] || 0) + 1;
	});
	return Object.keys(counts).length;
}

function sortRecords(size) {
	var records = [];
	for (var i = 0; i < size; i++)
		records.push({ id: i, score: randomBelow(1000) });
	records.sort(function (a, b) {
		return a.score - b.score || a.id - b.id;
	});
	return JSON.parse(JSON.stringify(records))[0].id;
}

function countPrimes(size) {
	var isComposite = [], count = 0;
	for (var i = 0; i < size * 10; i++)
		isComposite.push(false);
	for (var number = 2; number < isComposite.length; number++) {
		if (isComposite[number])
			continue;
		count++;
		for (var multiple = 2 * number; multiple < isComposite.length; multiple += number)
			isComposite[multiple] = true;
	}
	return count;
}

function main(seed, rounds) {
	state = 1000003 * seed;
	var tasks = [growTree, countWords, sortRecords, countPrimes];
	var sizes = tasks.map(function () {
		return 300 + randomBelow(600);
	});
	var total = 0;
	for (var round = 0; round < rounds; round++) {
		for (var i = 0; i < tasks.length; i++)
			total += tasks[i](sizes[i]);
	}
	return total;
}
