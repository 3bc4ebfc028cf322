-- The quickfix list of the workspace's warnings. It follows the diagnostics until it is cleared.

local M = {}

local title = 'cuhip'

---The ID of the list.
---@type integer?
local list

---@param client vim.lsp.Client
---@return vim.quickfix.entry[]
local function warnings(client)
  return vim.diagnostic.toqflist(vim.diagnostic.get(nil, {
    namespace = vim.lsp.diagnostic.get_namespace(client.id),
    severity = { min = vim.diagnostic.severity.WARN },
  }))
end

---Replaces the entries, and keeps the user's place among them.
---@param client vim.lsp.Client
local function update(client)
  local old = list and vim.fn.getqflist({ id = list, idx = 0 })
  if old and old.id == list then
    local items = warnings(client)
    vim.fn.setqflist({}, 'r', { id = list, items = items, idx = math.min(old.idx, #items) })
  end
end

---Makes the list the current one, and opens it if it has entries.
---@param client vim.lsp.Client
function M.show(client)
  local is_current = list and vim.fn.getqflist({ id = 0 }).id == list
  vim.fn.setqflist({}, is_current and 'r' or ' ', { title = title, items = warnings(client) })
  list = vim.fn.getqflist({ id = 0 }).id
  vim.cmd('botright cwindow')

  -- A check changes the diagnostics of many files in a row.
  local is_due = false
  vim.api.nvim_create_autocmd('DiagnosticChanged', {
    group = vim.api.nvim_create_augroup('cuhip.findings', {}),
    callback = function()
      if not is_due then
        is_due = true
        vim.defer_fn(function()
          is_due = false
          update(client)
        end, 100)
      end
    end,
  })
end

function M.clear()
  vim.api.nvim_create_augroup('cuhip.findings', {})
  if list and vim.fn.getqflist({ id = list }).id == list then
    vim.fn.setqflist({}, 'r', { id = list, items = {} })
    if vim.fn.getqflist({ id = 0 }).id == list then
      vim.cmd.cclose()
    end
  end
  list = nil
end

return M
