// An uploader that reads in batches and retries, with promises and async functions.
const sent = [];
let attempts = 0;

function post(body) {
  return new Promise((resolve, reject) => {
    if (++attempts % 3 === 0) reject(new Error("timeout"));
    else resolve({ status: 200, length: body.length });
  });
}

async function retry(action, times = 3) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await action();
    } catch (error) {
      if (attempt === times) throw error;
    }
  }
}

const read = channel => Promise.resolve(channel).then(value => ({ channel, volts: value * 0.25 }));

async function upload() {
  for (let batch = 0; batch < 5; batch++) {
    const readings = await Promise.all([0, 1, 2].map(read));
    const { status, length } = await retry(() => post(JSON.stringify({ batch, readings })));
    sent.push(`${status}:${length}`);
  }
}

upload().catch(error => sent.push(error.message));
"started";
