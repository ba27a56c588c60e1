// The page opens on the first of each list.
const tex = String.raw;

export const CHECK_EXAMPLES = {
  "Ridge regression (one mistake)": {
    text: tex`J(w) = \|y - Xw\|^2 + \lambda \|w\|^2
  = (y - Xw)^T (y - Xw) + \lambda w^T w
  = y^T y - 2 y^T X w + w^T X^T X w + \lambda w^T w

\nabla_w J = -2 X^T y + 2 X^T X w + \lambda w
  = (2 X^T X + \lambda I) w - 2 X^T y
`,
    let: tex`\lambda > 0`,
  },
  "The normal equations": {
    text: tex`R(w) = \frac{1}{n} \|y - Xw\|^2
  = \frac{1}{n} (y - Xw)^T (y - Xw)
  = \frac{1}{n} (y^T y - 2 y^T X w + w^T X^T X w)

\nabla_w R = \frac{1}{n} (-2 X^T y + 2 X^T X w) = 0
\implies X^T X w = X^T y
\implies w = (X^T X)^{-1} X^T y
`,
    let: "X in R^(n x d)\nX^T X invertible",
  },
  "A missing assumption": {
    text: "∇_x (xᵀAx) = 2Ax\n",
    let: "",
  },
  "Shapes that do not fit": {
    text: tex`L(w) = \|Xw - y\|^2

\nabla_w L = 2 X (Xw - y)
`,
    let: "X in R^(n x d)\nw in R^d",
  },
  "Logistic regression": {
    text: tex`p = \sigma(Xw)
L(w) = -y^T \log(p) - (1 - y)^T \log(1 - p)

\nabla_w L = X^T (p - y)
\nabla_w^2 L = X^T \operatorname{diag}(p \odot (1 - p)) X
`,
    let: "X in R^(n x d)",
  },
  "NumPy style": {
    text: "grad(norm(y - X@w)**2, w) = 2 * X.T @ (X@w - y)\n",
    let: "",
  },
};

export const DERIVE_EXAMPLES = {
  "Least squares": { loss: tex`R(w) = \frac{1}{n} \|y - Xw\|^2`, wrt: "w", let: "" },
  "Ridge": { loss: tex`J(w) = \|y - Xw\|^2 + \lambda \|w\|^2`, wrt: "w", let: tex`\lambda > 0` },
  "Weighted least squares": { loss: "(y - Xw)^T W (y - Xw)", wrt: "w", let: "W positive definite" },
  "Logistic regression": { loss: tex`\sum_i \log(1 + \exp(-y_i x_i^T w))`, wrt: "w", let: "x_i^T rows of X" },
  "A straight line": { loss: tex`\sum_{i=1}^n (y_i - (w_0 + w_1 x_i))^2`, wrt: "w_0, w_1", let: "" },
  "The first principal component": {
    loss: "u^T S u",
    wrt: "u",
    let: "S symmetric",
    subject_to: "u^T u = 1",
    maximise: true,
  },
};
